"""`fpad-plus`: training on episodes, and detection."""

from fpad_bench.methods.fpad.method import FPAD


class FPADPlus(FPAD):
    pass

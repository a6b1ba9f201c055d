"""The command under which release 0.1 documented the planted leak."""

from fpad_bench.studies.planted_leak import main

if __name__ == "__main__":
    main()

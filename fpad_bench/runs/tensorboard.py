"""What a method logs, as TensorBoard's event files."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable
from fpad_bench.methods.method import LogListener


@contextmanager
def event_writer(root: str | Path | None, name: Path) -> Iterator[LogListener | None]:
    """Each training gets a folder of its own, because TensorBoard joins the curves in one."""
    if root is None:
        yield None
        return
    try:
        from tensorboard.summary import Writer
    except ImportError as error:
        raise UserError("--tensorboard needs: pip install 'fpad-bench[tensorboard]'") from error
    started = f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
    check_writable(folder := Path(root).expanduser() / name / started)
    with closing(Writer(str(folder))) as writer:

        def write(step: int, values: Mapping[str, float]) -> None:
            for tag, value in values.items():
                writer.add_scalar(tag, value, step)
            writer.flush()

        yield write

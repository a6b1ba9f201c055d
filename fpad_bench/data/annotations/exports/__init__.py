"""What annotation tools and data sets export, each reshaped into a table with known columns."""

from pathlib import Path
from typing import Any

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports import (
    boris,
    charades,
    cvat,
    ego4d,
    elan,
    framewise,
    label_studio,
    via,
)
from fpad_bench.data.annotations.exports.export import Export
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.tables.sheet import Sheet

__all__ = [
    "KNOWN_HEADINGS",
    "Export",
    "elan",
    "framewise",
    "json_export",
    "table_export",
    "xml_export",
]

KNOWN_HEADINGS = (*charades.HEADINGS, *label_studio.HEADINGS, *via.HEADINGS)


def table_export(sheet: Sheet, dialect: Dialect) -> Export | None:
    readers = (boris, charades, elan, label_studio, via)
    return next(filter(None, (reader.from_table(sheet, dialect) for reader in readers)), None)


def json_export(path: Path, content: Any, dialect: Dialect) -> Export | None:
    """Label Studio's, VIA's or Ego4D's JSON."""
    if isinstance(content, dict) and "behaviors_conf" in content:
        raise UserError(f"{path}: a BORIS project. Export its aggregated events as CSV.")
    if isinstance(content, dict) and {"data", "annotations"} <= content.keys():
        content = [content]
    if isinstance(content, dict):
        return via.from_project(path, content, dialect) or ego4d.from_document(path, content)
    if not (isinstance(content, list) and content and all(isinstance(r, dict) for r in content)):
        return None
    return label_studio.from_tasks(path, list(enumerate(content, 1)), dialect, "task")


def xml_export(path: Path, text: str, dialect: Dialect) -> Export:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise UserError(f"{path}: not valid XML ({error}).") from error
    if root.tag == "ANNOTATION_DOCUMENT":
        return elan.from_document(path, root, dialect)
    if root.tag == "annotations":
        return cvat.from_document(path, root, dialect)
    raise UserError(f"{path}: XML is read from ELAN and CVAT only. Export a table.")

"""Formats that are not read, so that a refusal can name them."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

import chardet

from stopwise.errors import InvalidInput

FORMATS = (
    "Upload CSV, TSV, lines of text, a workbook, Parquet, JSON, JSON Lines, RIS, a .npy array, "
    "or an archive of images or of text files."
)
_AS_CSV, _AS_RIS = "Save its table as CSV.", "Export the references as RIS."
# Texts that would otherwise pass for one item a line.
_TEXTS = [
    (r"(?im)\A(\s*%.*)*+\s*@relation\s", "ARFF", _AS_CSV),
    (r"\A([-+\d.,]+( +(qid|\d+):[-+.\de]+)+ *(#.*)?\r?\n){2}", "LIBSVM data", _AS_CSV),
    (r"(?i)\A(\s*%.*)*+\s*@[a-z]+\s*\{", "BibTeX", _AS_RIS),
    (r"\APMID- ", "in PubMed's format", _AS_RIS),
    (r"\AFN .*\s+VR \d", "in Web of Science's format", _AS_RIS),
    (r"\A%0 .*\s+%\w ", "in EndNote's format", _AS_RIS),
    (r"\A\{\\rtf", "an RTF document", FORMATS),
    (r"(?i)\A(<!doctype html|<html|<table)", "HTML markup", FORMATS),
    (r"\A(<[!?]|<[\w:-]+( [^<>]*)?>\s*<)", "XML markup", _AS_CSV),
    (r"\A```", "Markdown markup", FORMATS),
]
_PARTS = {
    "word/document.xml": "a Word document (DOCX)",
    "ppt/presentation.xml": "a PowerPoint presentation (PPTX)",
    "xl/workbook.bin": "a binary workbook (XLSB), which must be saved as XLSX",
    "content.xml": "an OpenDocument file other than a spreadsheet",
    "META-INF/container.xml": "an EPUB book",
}


def media_type(data: bytes) -> str:
    return chardet.detect(data[:4096])["mime_type"] or ""


def refuse_binary(data: bytes, filename: str) -> None:
    family, _, kind = media_type(data).partition("/")
    name = re.sub(r"^(x-|vnd\.)|-compressed$", "", kind).upper()
    if family == "image":
        raise _refusal(f"one {name} image", "Upload a zip or a folder of all the images.")
    if family != "text" and kind != "octet-stream":
        raise _refusal(f"binary data in the format {name}", FORMATS)
    if family != "text" and len(re.findall(rb"[\x00-\x08\x0e-\x1a]", data[:4096])) > 1:
        suffix = PurePosixPath(filename).suffix[1:].upper()
        raise _refusal(f"binary data that cannot be read{f' ({suffix})' if suffix else ''}", FORMATS)


def refuse_text(start: str) -> None:
    for pattern, name, advice in _TEXTS:
        if re.match(pattern, start):
            raise InvalidInput("not_a_table", f"The file is {name}. {advice}")


def refuse_document(parts: Collection[str]) -> None:
    """Office files are zips, often with pictures in them."""
    for part, name in _PARTS.items():
        if part in parts:
            raise _refusal(name, FORMATS)


def _refusal(what: str, advice: str) -> InvalidInput:
    return InvalidInput("unreadable_file", f"The file is {what}. {advice}")

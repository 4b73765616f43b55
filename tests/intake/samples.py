"""Made-up texts, and ways to pack them."""

import io
import tarfile
import zipfile

TEXTS = [
    "the kettle stopped working after a single week",
    "we would happily book this cabin once more",
    "my invoice shows the wrong street and number",
    "the driver was polite and arrived right on time",
    "half of the screws were missing from the bag",
    "this blanket is even softer than it looks",
    "nobody told us that the pool would be closed",
    "setting it up took me less than five minutes",
]
MOODS = ["bad", "good"] * 4


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, packer=""):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=f"w:{packer}") as archive:
        for name, content in files.items():
            data, info = content.encode() if isinstance(content, str) else content, tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def contents(prepared):
    return [prepared.items.cells[position] for position in range(len(prepared.items))]


def column(prepared, name):
    return [cells[name] for cells in contents(prepared)]


def kinds(prepared):
    return {column.name: column.read_as for column in prepared.report.columns}

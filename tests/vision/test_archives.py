import io
import struct
import unicodedata
import zipfile
import zlib

import numpy as np
import polars as pl
import pytest
from PIL import Image

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput, TooLarge
from stopwise.features.dataset import Context
from stopwise.features.reading import encode
from stopwise.features.vision import classic
from stopwise.features.vision.images import prepare_images
from stopwise.intake import archives
from tests.intake.samples import tarred
from tests.vision.pictures import ids, prepared, saved, scene, scenes, zipped

ONE, OTHER = saved(scene("discs", 0)), saved(scene("squares", 0))


def test_litter_is_ignored_and_broken_files_are_listed(tmp_path):
    litter = dict.fromkeys(["__MACOSX/a/._1.png", "a/.DS_Store", "a/Thumbs.db", "a/"], b"")
    files = litter | {"z/deep/1.png": ONE, "cut.png": ONE[:90], "notes.txt": b"hello", "b\\2.JPG": OTHER}
    result = prepared(zipped(tmp_path, files))
    assert ids(result) == ["z/deep/1.png", "b/2.JPG"]
    assert [result.items.find(name) for name in ids(result)] == [0, 1]
    assert [file.name for file in result.report.skipped] == ["cut.png", "notes.txt"]
    assert "damaged" in result.report.skipped[0].reason
    assert result.items.cells[0] == {"file": "1.png"}
    assert Image.open(io.BytesIO(result.items.pictures[1])).format == "JPEG"


@pytest.mark.parametrize(("form", "encoding"), [("NFD", "utf-8"), ("NFC", "cp437")], ids=["macOS", "Windows"])
def test_unmarked_names(tmp_path, form, encoding):
    raw = unicodedata.normalize(form, "Käfer").encode(encoding)
    path = zipped(tmp_path, {"#" * len(raw) + "/1.png": ONE, "猫/2.png": OTHER})
    path.write_bytes(path.read_bytes().replace(b"#" * len(raw), raw))
    result = prepared(path, folder_labels=True)
    assert ids(result) == ["Käfer/1.png", "猫/2.png"]
    assert result.report.labels == {"Käfer": 1, "猫": 1}


def test_paths_are_only_names(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    files = {"../out.png": ONE, f"{tmp_path}/absolute.png": OTHER}
    assert ids(prepared(zipped(inner, files))) == list(files)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["images.zip", "inner"]


def test_folders_are_labels_only_when_asked(tmp_path):
    files = {"set/a/1.png": ONE, "set/b/2.png": OTHER, "set/loose.png": saved(scene("discs", 1))}
    assert prepared(zipped(tmp_path, files)).pool.known_labels() == {}
    assert prepared(zipped(tmp_path, files), folder_labels=True).pool.known_labels() == {0: "a", 1: "b"}
    with pytest.raises(InvalidInput, match="no file of the archive is in a folder"):
        prepared(zipped(tmp_path, {"1.png": ONE}), folder_labels=True)


def test_the_same_pixels_are_twins_in_any_format(tmp_path):
    result = prepared(
        zipped(tmp_path, {"1.png": OTHER, "2.png": ONE, "3.bmp": saved(scene("discs", 0), "BMP")})
    )
    assert result.items.duplicates.tolist() == result.pool.duplicates.tolist() == [0, 1, 1]
    assert result.report.duplicates == 1


def test_an_entry_that_unpacks_to_more_than_it_declares_is_listed(tmp_path):
    path = zipped(tmp_path, {"1.png": ONE, "2.png": bytes(1_234_567)})
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 1_234_567), struct.pack("<I", 100)))
    assert "part of the archive is damaged" in prepared(path).report.skipped[0].reason


@pytest.mark.parametrize(
    ("module", "limit"),
    [(archives, "MAX_FILES"), (archives, "MAX_UNPACKED_BYTES"), (classic, "MAX_IMAGES")],
)
def test_limits_refuse_before_any_work(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    progress = []
    with pytest.raises(TooLarge, match=r"the limit .*is 1\."):
        prepared(zipped(tmp_path, scenes([0])), Context(progress.append))
    assert not progress


def test_unusable_archives_name_the_cause(tmp_path):
    with pytest.raises(InvalidInput, match=r"no usable image.*'1\.png'.*empty"):
        prepared(zipped(tmp_path, {"1.png": b"", "2.png": b""}))
    with pytest.raises(InvalidInput, match="Deflate"):
        prepared(zipped(tmp_path, scenes([0]), zipfile.ZIP_BZIP2))
    with pytest.raises(InvalidInput, match=r"'a/1\.png' twice"):
        prepared(zipped(tmp_path, {"a/1.png": ONE, "a\\1.png": OTHER}))
    locked = bytearray(zipped(tmp_path, scenes([0])).read_bytes())
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    (path := tmp_path / "locked.zip").write_bytes(locked)
    with pytest.raises(InvalidInput, match="password"):
        prepared(path)


@pytest.mark.parametrize("options", [{"features": "tfidf"}, {"label_column": "label"}, {"model": "a/b"}])
def test_options_that_cannot_apply_are_refused(tmp_path, options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        prepared(zipped(tmp_path, scenes([0])), **options)


def test_predict_takes_one_image_or_a_zip_and_names_a_broken_image(tmp_path):
    result = prepared(zipped(tmp_path, scenes([0])))
    (single := tmp_path / "upload").write_bytes(OTHER)
    names, features = encode(single, "new.png", result.encoder)
    assert names == ["new.png"]
    np.testing.assert_array_equal(features.matrix[0], result.pool.features.matrix[1])
    assert encode(zipped(tmp_path, {"1.png": ONE, "notes.txt": b"hi"}), "x.zip", result.encoder)[0] == [
        "1.png"
    ]
    with pytest.raises(InvalidInput, match=r"'cut\.png' cannot be used"):
        encode(zipped(tmp_path, {"1.png": ONE, "cut.png": ONE[:90]}), "x.zip", result.encoder)


def test_added_images_get_the_same_features_and_a_broken_one_is_listed(tmp_path):
    old = prepared(zipped(tmp_path, scenes([0])), folder_labels=True)
    path = zipped(tmp_path, {"new.png": OTHER, "cut.png": ONE[:90]})
    new = prepare_images(path, ReadOptions(features="classic", folder_labels=True), Context(), old)
    np.testing.assert_array_equal(new.pool.features.matrix, old.pool.features.matrix[1:])
    assert [file.name for file in new.report.skipped] == ["cut.png"]


def test_work_resumes_after_a_crash_and_progress_only_rises(tmp_path, monkeypatch):
    def crash(done):
        raise KeyboardInterrupt

    path, cache = zipped(tmp_path, scenes(range(9))), tmp_path / "cache"
    with pytest.raises(KeyboardInterrupt):
        prepared(path, Context(crash, cache))
    described, progress, describe = [], [], classic.describe
    monkeypatch.setattr(classic, "describe", lambda image: described.append(image) or describe(image))
    assert len(prepared(path, Context(progress.append, cache)).items) == 18
    assert len(described) == 2
    assert progress == sorted(progress)
    assert progress[-1] == 1


@pytest.mark.parametrize("packer", ["", "gz", "bz2"])
def test_a_tar_of_images(tmp_path, packer):
    (path := tmp_path / "set").write_bytes(tarred({"./a/1.png": ONE, "./b/2": OTHER}, packer))
    result = prepared(path, folder_labels=True)
    assert (ids(result), result.pool.known_labels()) == (["a/1.png", "b/2"], {0: "a", 1: "b"})


def test_names_in_a_legacy_encoding(tmp_path):
    raw = "鸟".encode("gbk")
    path = zipped(tmp_path, {"##/1.png": ONE})
    path.write_bytes(path.read_bytes().replace(b"##/1", raw + b"/1"))
    with pytest.raises(InvalidInput, match="Set encoding"):
        prepared(path)
    assert ids(prepared(path, encoding="gbk")) == ["鸟/1.png"]

    # WinRAR repeats the name in UTF-8.
    info, field = zipfile.ZipInfo("##/1.png"), struct.pack("<BI", 1, zlib.crc32(raw + b"/1.png"))
    field += "鸟/1.png".encode()
    info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    path.write_bytes(zipped(tmp_path, {info: ONE}).read_bytes().replace(b"##/1", raw + b"/1"))
    assert ids(prepared(path)) == ["鸟/1.png"]


@pytest.mark.parametrize(
    "tables",
    [
        {"labels.csv": "image,shape\nb,square\na,disc\n"},
        {"labels.csv": "shape,path\ndisc,C:\\set\\a.png\nsquare,test/b.png\nNA,c.png\n"},
        {
            "train/metadata.jsonl": '{"file_name": "a.png", "shape": "disc"}',
            "test/metadata.jsonl": '{"file_name": "b.png", "shape": "square"}',
        },
    ],
)
def test_known_labels_from_a_table_that_lists_the_images(tmp_path, tables):
    path = zipped(tmp_path, tables | {"train/a.png": ONE, "test/b.png": OTHER, "c.png": ONE})
    result = prepared(path, label_column="shape")
    assert (result.pool.known.tolist(), result.pool.known_names) == ([0, 1, -1], ["disc", "square"])
    assert (result.items.cells[0], result.report.skipped) == ({"file": "a.png"}, [])
    with pytest.raises(InvalidInput, match="no column 'kind'"):
        prepared(path, label_column="kind")


@pytest.mark.parametrize(("paths", "names"), [(["a.png", "b.png"],) * 2, ([None, None], ["0", "1"])])
def test_parquet_with_a_column_of_images(tmp_path, paths, names):
    images = [{"bytes": data, "path": path} for data, path in zip([ONE, OTHER], paths, strict=True)]
    pl.DataFrame({"image": images, "label": [3, None]}).write_parquet(path := tmp_path / "set")
    result = prepared(path, label_column="label")
    assert (result.kind, ids(result), result.pool.known_labels()) == ("image", names, {0: "3"})
    np.testing.assert_array_equal(encode(path, "", result.encoder)[1].matrix, result.pool.features.matrix)

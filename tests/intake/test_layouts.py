"""Text files that are not tidy CSV give the right items, and a note says how they were read."""

import pytest

from stopwise.errors import InvalidInput
from tests.intake.samples import MOODS, TEXTS, column, contents, kinds, lines

PAIRS = list(zip(TEXTS, MOODS, strict=True))


@pytest.fixture
def texts(read):
    return lambda content, filename="", **options: read(content, filename, features="tfidf", **options)


@pytest.mark.parametrize("mark", [",", ";", "\t", " ", "   ", " \t"])
def test_a_table_without_a_header_keeps_its_first_row(read, predict, mark):
    prepared = read(lines(*(mark.join([f"{n % 5}.5", str(n * n % 7), "pq"[n % 2]]) for n in range(12))))
    assert len(prepared.items) == 12
    assert [str(cell).strip() for cell in contents(prepared)[0].values()] == ["0.5", "0", "p"]
    assert "no header" in prepared.report.notes[0]
    assert predict(prepared, "0.5,0,p")[1] == prepared.pool.features.matrix[:1].tolist()


def test_a_first_row_with_one_odd_cell_is_not_taken_for_a_header(read):
    rows = [f"{n}.5;{n % 3};{n % 4};{'pq'[n % 2]}" for n in range(12)]
    assert len(read(lines("1\u202f200.5;1;2;p", *rows)).items) == 13
    with pytest.raises(InvalidInput, match="could be data"):
        read(lines("about 3;1;2;p", *rows))


def test_rows_of_words_without_a_header(read, texts):
    assert len(read("p,u\np,v\nq,u\nq,v\np,u\n").items) == 5
    assert column(texts(lines(*(f"{text},{mood}" for text, mood in PAIRS))), "column_1") == TEXTS
    assert column(texts(lines(*(f"{n % 2} {text}" for n, text in enumerate(TEXTS)))), "column_2") == TEXTS
    with pytest.raises(InvalidInput, match="header_row=0"):
        texts(lines("just plain awful,terrible", *(f"{text},{mood}" for text, mood in PAIRS)))


@pytest.mark.parametrize(
    "header", ["remark,mood", "Customer review text,Verdict", "What did you think of us?,Mood"]
)
def test_a_header_over_words_stays_one(texts, header):
    assert list(kinds(texts(lines(header, *(f"{text},{mood}" for text, mood in PAIRS))))) == header.split(",")


@pytest.mark.parametrize(
    "written",
    [
        TEXTS,
        ["Awful", *TEXTS],
        ["great", "too slow", "love it"],
        [text.replace(" ", ", ", 1) for text in TEXTS],
        [text.replace(" ", ", ", n % 3) for n, text in enumerate(TEXTS)],
        ['"Never" is the word', *TEXTS, 'a 5" nail; a 2" screw'],
    ],
)
def test_one_text_a_line(texts, predict, written):
    prepared = texts(lines(*written), "remarks.txt")
    assert (prepared.kind, column(prepared, "column_1")) == ("text", written)
    first = prepared.pool.features.matrix[1:2].tolist()
    assert predict(prepared, f'["{written[1]}"]')[1] == first


def test_one_column_under_its_name(texts, read):
    written = [text.replace(" ", ", ", 1) for text in TEXTS]
    assert column(texts(lines("text", *written), "a.txt"), "text") == written
    assert column(texts(lines('"x"', *(f'"{text}"' for text in written)), "a.txt"), "x") == written
    assert "header_row=0" in read("oak\nelm\nash\n").report.notes[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"a \"big\", heavy box from C:\\new"', r'a "big", heavy box from C:\new'),
        ('"a "big" box"', 'a "big" box'),
        ('"she said "no", and left"', 'she said "no", and left'),
        ('"he wrote "fragile""', 'he wrote "fragile"'),
        ('"Best" is what it says', '"Best" is what it says'),
        ('"never closed', '"never closed'),
        ('a 5" nail', 'a 5" nail'),
    ],
)
def test_irregular_quotes(texts, written, meant):
    rows = [f'{n % 2},"{text},\nreally"' for n, text in enumerate(TEXTS)]
    prepared = texts(lines("stars,text", *rows[:3], f"1,{written}", *rows[3:]))
    assert column(prepared, "text")[2:5] == [f"{TEXTS[2]},\nreally", meant, f"{TEXTS[3]},\nreally"]
    assert len(prepared.items) == 9 and "uote" in prepared.report.notes[0]


@pytest.mark.parametrize("mark", "\t,")
def test_two_stray_quotes_join_no_rows(texts, mark):
    written = [*TEXTS[:2], f'"{TEXTS[2]}', TEXTS[3], f'{TEXTS[4]}"', *TEXTS[5:]]
    prepared = texts(lines(f"text{mark}stars", *(f"{text}{mark}{n % 2}" for n, text in enumerate(written))))
    assert column(prepared, "text") == written


def test_a_quoted_line_break_stays_in_its_cell(texts):
    prepared = texts(
        lines("text,mood", '"Dear all,\nthanks",good', *(f"{text},{mood}" for text, mood in PAIRS))
    )
    assert column(prepared, "text")[:2] == ["Dear all,\nthanks", TEXTS[0]]


@pytest.mark.parametrize("cell", ["{} kg", "2024-01-1{} 10:30"])
def test_a_space_inside_a_value_is_no_separator(read, cell):
    assert column(read(lines("on arrival", *map(cell.format, [0, 5, 2, 7, 3, 9]))), "on arrival")[
        0
    ] == cell.format(0)


def test_a_few_accents_are_western(read):
    assert column(read("who,n\nJosé,1\nZoë,5\nSøren,2\n".encode("cp1252")), "who") == ["José", "Zoë", "Søren"]


def test_repeated_names_get_a_number(read):
    prepared = read("a,a ,a_2,a\n1,2,3,4\n5,7,9,8\n")
    assert contents(prepared)[0] == {"a": 1, "a_3": 2, "a_2": 3, "a_4": 4}


@pytest.mark.parametrize("mark", ", \t")
def test_row_names_as_r_writes_them(read, mark):
    rows = [
        ['"len"', '"sort"'],
        *([f'"{n}"', f"{n * n}.5", '"x y"' if n % 2 else '"z"'] for n in range(1, 7)),
    ]
    assert contents(read(lines(*map(mark.join, rows))))[0] == {"row_name": "1", "len": 1.5, "sort": "x y"}


def test_a_surveys_further_headers(texts):
    answers = [f"{mood},{text}" for text, mood in PAIRS]
    marks = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"'
    for headers in (["Q1,Q2", "How was it?,Why", marks], ["How was it?,Why", "Response,Open-Ended Response"]):
        assert [list(row.values())[1] for row in contents(texts(lines(*headers, *answers)))] == TEXTS
    with pytest.raises(InvalidInput, match="skip_rows=2"):
        texts(lines("Q1,Q2", "How was your stay?,Why", *answers))


@pytest.mark.parametrize(
    ("encoding", "named", "text"),
    [
        ("gbk", "gb18030", "这个水壶用了一个星期就坏了，非常失望"),  # noqa: RUF001
        ("cp949", "cp949", "배송이 빠르고 품질도 정말 좋아요"),
        ("cp1251", "windows-1251", "Чайник перестал работать через неделю"),
        ("cp932", "cp932", "配達がとても早くて助かりました"),
        ("cp1252", "windows-1252", "the café charged us £5 for water"),
        ("utf-16-be", "utf-16-be", "the café charged us £5 for water"),
    ],
)
def test_encodings_are_found_and_named(texts, predict, encoding, named, text):
    rows = [f"{n % 3},{plain} {n}" for n in range(40) for plain in TEXTS]
    prepared = texts(lines("stars,text", *rows, f"1,{text}", f"2,{text}").encode(encoding))
    assert column(prepared, "text")[-1] == text
    assert prepared.report.format.endswith(f" in {named}")
    last = prepared.pool.features.matrix[-1:].tolist()
    for later in (encoding, "utf-8"):
        assert predict(prepared, f"stars,text\n2,{text}".encode(later))[1] == last


@pytest.mark.parametrize(
    ("written", "meant"), [('"she said ""no"" twice"', 'she said "no" twice'), ('"Hi,\nall"', "Hi,\nall")]
)
def test_a_bare_quote_does_not_undo_the_quoting_of_tab_separated_text(texts, written, meant):
    cells = [*TEXTS[:4], written, 'a 5" nail']
    prepared = texts(lines("text\tstars", *(f"{text}\t{n % 2}" for n, text in enumerate(cells))))
    assert column(prepared, "text") == [*TEXTS[:4], meant, 'a 5" nail']

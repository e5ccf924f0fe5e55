"""When two records are one note, when they are two, and when it can't be told."""

import gzip
import os
import zipfile

import pytest

from tests.runs import ids, note, notes, rows, run, texts, write

pytestmark = pytest.mark.usefixtures("no_extraction")

LONG = "患者反复胸闷三月，活动后加重，休息可缓解。有高血压病史十年，规律服药。否认药物过敏史。"
OTHER = "右下腹疼痛一天，伴恶心、呕吐两次，无腹泻。查体：麦氏点压痛，拟急诊手术。"


def bare(numbers, **fields):
    return [{"text": note(number), **fields} for number in numbers]


def written_at(seconds, path, content):
    os.utime(write(path, content), (seconds, seconds))
    return path


def zipped(path):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        archive.write(path, path.name)
    path.unlink()


def gzipped(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def renamed(path):
    path.rename(path.with_stem("other"))


@pytest.mark.parametrize("habit", [zipped, gzipped, renamed])
def test_a_file_that_is_packed_or_renamed_keeps_its_documents(archive, out, habit):
    stock = [{"text": "复诊配药。"}] * 3
    paths = [write(archive / "a.csv", bare([1]) + stock), write(archive / "in" / "1.txt", "咳嗽。")]
    run(archive, out)
    before = {row["doc_id"] for row in rows(out, "documents")}
    for path in paths:
        habit(path)
    counts = run(archive, out, prune=True)
    assert (counts.new, counts.pruned, counts.doubtful) == (0, 0, 0)
    assert {row["doc_id"] for row in rows(out, "documents")} == before
    assert all(os.path.exists(row["source"]) for row in rows(out, "documents"))  # noqa: PTH110


@pytest.mark.parametrize(("export", "nights"), [(notes, 2), (bare, 1), (bare, 2)])
def test_rows_that_the_next_export_repeats_are_one_note(archive, out, export, nights):
    written_at(1000, archive / "monday.csv", export(range(6), 导出时间="2024-03-04"))
    if nights == 2:
        run(archive, out)
    write(archive / "tuesday.csv", export(range(4, 10), 导出时间="2024-03-05"))
    assert run(archive, out).repeated == 2
    assert texts(out) == sorted(map(note, range(10)))


def test_a_link_beside_its_target_is_no_other_file(archive, out):
    for name, content in {"b.csv": bare([1]), "b.txt": "咳嗽。"}.items():
        path = write(archive / name, content)
        path.with_stem("a-latest").symlink_to(path)
    assert (run(archive, out).read, len(texts(out))) == (2, 2)


@pytest.mark.parametrize(
    ("export", "column"), [(bare, "导出时间"), (bare, "made"), (notes, "made")]
)
def test_a_stamp_that_changes_doubles_nothing_under_append(archive, out, export, column):
    for night in (3, 4):
        write(archive / "export.csv", export(range(night), **{column: f"2024-03-0{night}"}))
        run(archive, out, append=True)
    assert texts(out) == sorted(map(note, range(4)))


@pytest.mark.parametrize("column", ["姓名", "就诊日期", "xx"])
def test_one_text_for_two_patients_or_visits_is_two_notes(archive, out, column):
    for day in ("monday", "tuesday"):
        write(archive / f"{day}.csv", [{"id": "1", "text": LONG, column: day}, *notes([len(day)])])
        counts = run(archive, out)
    assert (texts(out).count(LONG), counts.doubtful) == (2, int(column == "xx"))


def test_what_cannot_be_told_is_kept_and_counted(archive, out):
    write(archive / "张三.txt", LONG)
    write(archive / "monday.csv", [{"text": "复诊配药。"}, *bare([1, 2])])
    run(archive, out)
    write(archive / "李四.txt", LONG)
    write(archive / "tuesday.csv", [{"text": "复诊配药。"}, *bare([3, 4])])
    counts = run(archive, out)
    assert (counts.new, counts.doubtful) == (4, 2)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"text": LONG}, {"text": OTHER}),
        ({"text": LONG, "姓名": "张三"}, {"text": LONG.replace("三月", "两月"), "姓名": "李四"}),
        ({"text": f"姓名：张三 {LONG}"}, {"text": f"姓名：李四 {LONG}"}),
        ({"text": f"患者张三，因{LONG}"}, {"text": f"患者李四，因{LONG}"}),
        ({"id": "2", "text": LONG, "住院号": "07"}, {"id": "2", "text": OTHER, "住院号": "08"}),
    ],
)
def test_a_bed_that_holds_another_patient_replaces_nothing(archive, out, before, after):
    for bed in (before, after):
        others = [dict.fromkeys(bed, str(number)) | {"text": note(number)} for number in (1, 3)]
        write(archive / "ward.csv", [others[0], bed, others[1]])
        counts = run(archive, out)
    assert (counts.new, counts.edited, len(texts(out))) == (1, 0, 4)


@pytest.mark.parametrize(
    ("text", "stay"),
    [
        (OTHER, {LONG, OTHER}),
        (LONG.replace("否认药物", "青霉素"), None),
        (LONG + OTHER, None),
        (LONG.removesuffix("否认药物过敏史。"), None),
    ],
)
def test_a_rewritten_file_is_an_edit_if_its_text_is_mostly_the_same(archive, out, text, stay):
    run(write(archive / "1.txt", LONG), out)
    counts = run(write(archive / "1.txt", text), out)
    assert (set(texts(out)), counts.doubtful) == (stay or {text}, int(bool(stay)))


@pytest.mark.parametrize("kept", [0, 40])
def test_a_stump_replaces_nothing_until_that_is_confirmed(archive, out, kept):
    run(path := write(archive / "1.txt", LONG), out)
    path.write_bytes(LONG.encode()[:kept])
    for _ in range(2):
        assert (run(archive, out, prune=True).rejected, texts(out)) == (1, [LONG])
    assert run(write(path, LONG), out).done == len(rows(out, "rejects")) == 0
    assert run(write(path, LONG[:5]), out, replace=True).edited == 1


@pytest.mark.parametrize("key", [None, "id"])
def test_an_export_cut_within_its_last_row_replaces_nothing(archive, out, key):
    whole = f"id,text\n1,{OTHER}\n2,{LONG}\n"
    run(write(archive / "a.csv", whole), out, key=key)
    run(write(archive / "a.csv", whole[:-12]), out, key=key)
    assert texts(out) == sorted([LONG, OTHER])
    assert [(row["record_id"], row["reason"]) for row in rows(out, "rejects")] == [
        ("2", "cut_short")
    ]


@pytest.mark.parametrize("export", [notes, bare])
def test_a_correction_in_the_next_export_replaces_the_note(archive, out, export):
    records = export(range(4))
    written_at(1000, archive / "monday.csv", records)
    run(archive, out)
    before = ids(out)[note(3)]
    records[3]["text"] = corrected = note(3).replace("3天", "3周")
    write(archive / "tuesday.csv", records)
    assert (run(archive, out).edited, ids(out)[corrected], len(texts(out))) == (1, before, 4)


def test_a_short_id_alone_in_another_file_may_be_a_row_number(archive, out):
    written_at(1000, archive / "monday.csv", [{"id": "1", "text": LONG}])
    write(archive / "tuesday.csv", [{"id": "1", "text": LONG.replace("三月", "两月")}])
    assert (run(archive, out).doubtful, len(texts(out))) == (1, 2)


@pytest.mark.parametrize(
    ("name", "then"), [("a.csv", [0, 1, 3, 7, 5, 6]), ("b.csv", [5, 6, 7, 8, 9, 10])]
)
def test_rows_that_are_numbered_anew_keep_their_documents(archive, out, name, then):
    for path, numbers in ((archive / "a.csv", range(7)), (archive / name, then)):
        numbered = [{"id": str(row), "text": note(number)} for row, number in enumerate(numbers)]
        run(write(path, numbered), out)
    assert texts(out) == sorted(map(note, {*range(7), *then}))


@pytest.mark.parametrize("fields", [{"患者姓名": "张三"}, {"姓名": "张三", "取数": "0305"}])
def test_an_export_whose_columns_change_doubles_nothing(archive, out, fields):
    write(archive / "monday.csv", bare(range(7), 姓名="张三"))
    run(archive, out)
    write(archive / "tuesday.csv", bare(range(3, 11), **fields))
    assert run(archive, out).new == 4


def test_one_form_in_two_patients_folders_is_two_notes(archive, out):
    for number, patient in enumerate(["张三", "李四"]):
        write(archive / patient / "入院记录.txt", note(number))
        write(archive / patient / "告知书.txt", LONG)
        counts = run(archive, out)
    assert (counts.new, counts.doubtful) == (2, 1)


@pytest.mark.parametrize(
    "form",
    [
        "2024-03-0{0} 查房：" + LONG,
        "体温36.{0}度，脉搏每分钟7{0}次，呼吸每分钟1{0}次，收缩压12{0}，神志清楚，双肺呼吸音清，心律齐。",
    ],
)
def test_a_form_that_is_filled_in_anew_is_no_edit(archive, out, form):
    for number in (4, 8):
        counts = run(write(archive / "1.txt", form.format(number)), out)
    assert (counts.edited, counts.doubtful) == (0, 1)


def test_a_file_that_is_moved_and_edited_in_one_night_is_doubtful(archive, out):
    path = write(archive / "in" / "1.txt", LONG)
    run(archive, out)
    path.unlink()
    write(archive / "done" / "1.txt", LONG.replace("三月", "两月"))
    assert run(archive, out).doubtful == 1


@pytest.mark.parametrize(("habit", "key"), [(zipped, "id"), (os.utime, "id"), (gzipped, None)])
def test_an_old_version_never_comes_back(archive, out, habit, key):
    wrong = LONG.replace("否认药物", "青霉素")
    monday = written_at(1e9, archive / "monday.csv", [{"id": "EMR0001", "text": wrong}])
    written_at(1e9 + 9, archive / "tuesday.csv", [{"id": "EMR0001", "text": LONG}])
    run(archive, out, key=key)
    habit(monday)
    assert (run(archive, out, key=key).superseded, texts(out)) == (1, [LONG])


def test_a_zip_is_as_old_as_its_members(archive, out):
    zipped(written_at(1e9, archive / "monday.csv", [{"id": "1", "text": OTHER}]))
    written_at(1e9 + 9, archive / "tuesday.csv", [{"id": "1", "text": LONG}])
    run(archive, out, key="id")
    assert texts(out) == [LONG]


def test_an_edit_can_be_taken_back_but_not_by_an_old_backup(archive, out):
    edited = LONG.replace("三月", "两月")
    for seconds, text, shown in [(1, LONG, LONG), (2, edited, edited), (1, LONG, edited)]:
        run(written_at(1000 * seconds, archive / "1.txt", text), out)
        assert texts(out) == [shown]
    for seconds, text in [(3, edited), (4, LONG)]:
        run(written_at(1000 * seconds, archive / "1.txt", text), out)
    assert texts(out) == [LONG]


def test_a_later_version_with_an_unreadable_date_stands(archive, out):
    for night, (day, text) in enumerate([("2024-03-04", OTHER), ("昨天", LONG)], 1):
        written_at(1000 * night, archive / f"{night}.csv", [{"id": "1", "day": day, "text": text}])
        counts = run(archive, out, key="id", date_column="day")
    assert (texts(out), counts.warnings) == ([LONG], 1)


def test_one_text_in_an_overwritten_export_may_be_another_patients(archive, out):
    for day, numbers in {"a": [1, 2, 3], "b": [1, 12, 13]}.items():
        counts = run(write(archive / "export.csv", bare(numbers, xx=day)), out)
    assert (counts.new, counts.edited) == (3, 0)


def test_short_notes_are_known_by_an_id_or_at_the_seam_of_two_exports(archive, out):
    short = ["咳嗽。", "发热。", "头痛。", "腹泻。", "胸闷。"]
    for night in ([0, 1, 2], [2, 3, 4]):
        write(
            archive / f"a{night}.csv",
            [{"id": n, "text": short[n]} for n in sorted(night, key=short.__getitem__)],
        )
        write(archive / f"b{night}.csv", [{"姓名": n, "text": "无" + short[n]} for n in night])
        counts = run(archive, out)
    assert (counts.new, counts.repeated) == (4, 2)


def test_equal_texts_under_ids_that_go_on_are_other_notes(archive, out):
    for first in (1, 3):
        rows = [{"id": first, "text": "咳嗽。"}, {"id": first + 1, "text": "发热。"}]
        counts = run(write(archive / "a.csv", rows), out)
    assert counts.new == 2


def test_line_ends_make_no_other_note(archive, out):
    run(write(archive / "a" / "1.txt", f"{LONG}\n{OTHER}"), out)
    assert run(write(archive / "b" / "1.txt", f"{LONG}\r\n{OTHER}\r\n"), out).new == 0


@pytest.mark.parametrize(
    ("name", "dated", "edited"), [("a.csv", True, 1), ("b.csv", True, 1), ("a.csv", False, 0)]
)
def test_an_edited_row_without_an_id_is_found_by_its_patient_and_date(
    archive, out, name, dated, edited
):
    fields = {"记录时间": "2024-03-04 08:30"} if dated else {}
    records = [{"姓名": n, "text": note(n), **fields} for n in range(5)]
    written_at(1000, archive / "a.csv", records[:3])
    run(archive, out)
    records[1]["text"] += "续治。"
    write(archive / name, [records[n] for n in (2, 3, 1, 4, 0)])
    counts = run(archive, out)
    assert (counts.edited, counts.doubtful, counts.new) == (edited, 1 - edited, 3 - edited)

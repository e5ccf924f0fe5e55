"""Seeded nights in a records office with every ordinary habit. No option is given."""

import gzip
import os
import random
import re
import shutil
import zipfile
from itertools import chain, count

import pytest

from tests.runs import ids, rows, run, texts, write

pytestmark = pytest.mark.usefixtures("no_extraction")

SIGNS = re.findall("..", "咳嗽发热头痛腹痛胸闷呕吐腹泻乏力心悸失眠便秘水肿皮疹眩晕耳鸣盗汗")
STOCK = "复诊配药。"
SEEDS = int(os.environ.get("MEDNER_SEEDS", 3))


class Office:
    """`notes` is the truth: the latest text of every note that was ever exported."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.notes = random.Random(seed), folder, []
        self.id_format = (None, "{}", "EMR{:06}")[seed % 3]
        self.suffix = (".csv", ".jsonl")[seed % 2]
        self.clock, self.names = count(1_700_000_000, 100), count()
        self.is_dated, self.is_respelled, self.status = seed % 4 < 2, False, "在院"
        self.name_column = "姓名"
        self.exports, self.letters, self.packed = {}, {}, []
        self.beds = [self.new_note(may_be_stock=False) for _ in range(4)]

    def new_note(self, may_be_stock=True):
        signs = self.random.sample(SIGNS, self.random.randint(3, 8))
        text = "，".join(f"{sign}{self.random.randint(1, 99)}天" for sign in signs) + "。"
        self.notes.append(STOCK if may_be_stock and self.random.random() < 0.25 else text)
        return len(self.notes) - 1

    def save(self, path, content):
        moment = next(self.clock)
        os.utime(write(path, content), (moment, moment))
        return path

    def save_export(self, path, numbers):
        stamp = {"导出时间": str(next(self.clock))}
        self.exports[path] = numbers
        self.save(path, [self.row(number) | stamp for number in numbers])

    def row(self, number):
        named = {"id": self.id_format.format(number)} if self.id_format else {}
        day, bed = number % 28 + 1, number % 40
        fields = {"记录时间": f"2024-03-{day:02} 08:30:15", "床位": f"{bed:03}"}
        if self.is_respelled:
            fields = {"记录时间": f"2024/3/{day} 8:30", "床位": str(bed), "备注": ""}
        fields = fields | {"状态": self.status} if self.is_dated else {}
        return named | {self.name_column: f"患者{number}", "text": self.notes[number]} | fields

    def fresh_path(self, suffix):
        return self.folder / f"{self.random.choice(['a', 'z'])}{next(self.names)}{suffix}"

    def some_export(self):
        if not self.exports:
            self.export()
        return self.random.choice(sorted(self.exports))

    def some_file(self):
        """An export or a letter, and where it is tracked."""
        if self.letters and self.random.random() < 0.4:
            return self.random.choice(sorted(self.letters)), self.letters
        return self.some_export(), self.exports

    # The habits. Each is one night's, or yields between its two nights.

    def export(self):
        self.save_export(self.fresh_path(self.suffix), [self.new_note() for _ in range(6)])

    def export_with_overlap(self):
        repeated = self.exports[self.some_export()][-self.random.randint(2, 5) :]
        numbers = [*repeated, *(self.new_note() for _ in range(4))]
        if any(self.notes[number] != STOCK for number in repeated) or self.id_format == "EMR{:06}":
            self.save_export(self.fresh_path(self.suffix), self.without_lone_stock(numbers))
        else:
            self.save_export(self.fresh_path(self.suffix), numbers[len(repeated) :])

    def without_lone_stock(self, numbers):
        """A patient's bare 复诊配药。 in two files may well be two visits, so it isn't repeated."""
        exported = {number for held in self.exports.values() for number in held}
        return [n for n in numbers if self.notes[n] != STOCK or n not in exported]

    def export_again_with_more(self):
        path = self.some_export()
        self.save_export(path, [self.new_note(), *self.exports[path], self.new_note()])

    def export_from_the_last_row_on(self):
        last = self.exports[self.some_export()][-1]
        if self.notes[last] != STOCK:
            self.save_export(self.fresh_path(self.suffix), [last, self.new_note(), self.new_note()])

    def save_from_a_spreadsheet(self):
        self.is_respelled = not self.is_respelled
        self.save_export(self.fresh_path(".csv"), self.exports[self.some_export()])

    def discharge_and_export_again(self):
        self.status += "。"
        numbers = [n for n in self.exports[self.some_export()] if self.notes[n] != STOCK]
        self.save_export(self.fresh_path(self.suffix), [*numbers, self.new_note()])

    def sort_anew(self):
        path = self.some_export()
        self.save_export(path, self.exports[path][::-1])

    def swap_a_stock_letter_for_the_next_patients(self):
        for path in self.folder.glob("refills/*"):
            path.unlink()
        self.notes.append(STOCK)
        self.save(self.folder / "refills" / f"患者{len(self.notes)}.txt", STOCK)

    def overwrite_with_other_patients(self):
        self.save_export(self.some_export(), [self.new_note() for _ in range(5)])

    def correct_a_note(self):
        path = self.some_export()
        number = self.random.choice(self.exports[path])
        holders = [other for other in sorted(self.exports) if number in self.exports[other]]
        if self.notes[number] != STOCK:
            if self.random.random() < 0.5:
                self.packed.append(shutil.copy2(path, self.fresh_path(self.suffix)))
            self.notes[number] = self.notes[number].replace("天", "周", 1)
            self.save_export(path, self.exports[path])
            for other in set(holders) - {
                path
            }:  # These go out of date, and are never written again.
                self.packed.append(other)
                del self.exports[other]

    def correct_a_note_in_the_next_export(self):
        numbers = [self.new_note(may_be_stock=False) for _ in range(5)]
        self.save_export(path := self.fresh_path(self.suffix), numbers)
        del self.exports[path]
        yield
        self.notes[numbers[2]] = self.notes[numbers[2]].replace("天", "周", 1)
        self.save_export(self.fresh_path(self.suffix), [*numbers[1:], self.new_note()])

    def rename_a_column_and_export_again(self):
        self.name_column = "患者姓名"
        self.save_export(self.fresh_path(self.suffix), self.exports[self.some_export()])

    def ward_list(self):
        self.beds[self.random.randrange(4)] = self.new_note(may_be_stock=False)
        self.save_ward()

    def save_ward(self):
        listed = [{"床号": str(bed), "text": self.notes[n]} for bed, n in enumerate(self.beds, 1)]
        self.save(self.folder / "ward.csv", listed)

    def reuse_a_file_name(self):
        path, number = self.folder / "inbox" / "1.txt", self.new_note(may_be_stock=False)
        self.letters[self.save(path, self.notes[number])] = number

    def catch_a_letter_half_written(self):
        if self.letters:
            path = self.random.choice(sorted(self.letters))
            text = self.notes[self.letters[path]]
            self.save(path, text[: self.random.randrange(len(text) // 2)])
            yield
            self.save(path, text)

    def rename(self):
        path, held = self.some_file()
        held[path.rename(self.fresh_path(path.suffix))] = held.pop(path)

    def file_away(self):
        path, held = self.some_file()
        target = self.folder / "archive" / str(next(self.names)) / path.name
        target.parent.mkdir(parents=True)
        held[path.rename(target)] = held.pop(path)

    def gzip(self):
        path, held = self.some_file()
        target = self.fresh_path("") / f"{path.name}.gz"
        target.parent.mkdir()
        target.write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
        del held[path]

    def zip_an_old_file(self):
        path = self.packed.pop() if self.packed else self.some_export()
        with zipfile.ZipFile(self.fresh_path(".zip"), "w") as archive:
            archive.writestr(f"old/{path.name}", path.read_bytes())
        path.unlink()
        self.exports.pop(path, None)

    def link_the_latest(self):
        path = self.some_export()
        link = self.folder / f"latest{self.suffix}"
        link.unlink(missing_ok=True)
        link.symlink_to(path)

    def copy(self):
        self.packed.append(shutil.copyfile(self.some_export(), self.fresh_path(self.suffix)))

    def delete(self):
        path, held = self.some_file()
        path.unlink()
        del held[path]

    HABITS = (
        *(export, export_with_overlap, export_again_with_more, overwrite_with_other_patients),
        *(correct_a_note, correct_a_note, ward_list, reuse_a_file_name, reuse_a_file_name),
        *(catch_a_letter_half_written, rename, file_away, gzip, zip_an_old_file),
        *(link_the_latest, copy, delete, export_from_the_last_row_on, save_from_a_spreadsheet),
        *(discharge_and_export_again, sort_anew, swap_a_stock_letter_for_the_next_patients),
        *(correct_a_note_in_the_next_export, rename_a_column_and_export_again),
    )


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_note_is_lost_or_doubled(archive, out, seed):
    office = Office(seed, archive)
    office.save_ward()
    office.reuse_a_file_name()
    office.swap_a_stock_letter_for_the_next_patients()
    office.export()
    office.export()
    run(archive, out)
    history = []
    # Each three seeds share out all the habits.
    habits = random.Random(seed // 3).sample(Office.HABITS, len(Office.HABITS))
    for habit in habits[seed % 3 :: 3]:
        if not office.exports:
            office.export()
            run(archive, out)
        before = ids(out)
        history.append(habit.__name__)
        for _ in chain(habit(office) or (), [None]):
            run(archive, out)
            assert texts(out) == sorted(office.notes), history
        now = {row["doc_id"] for row in rows(out, "documents")}
        assert now >= set(before.values()), history

"""How --profile auto routes held-out texts, and the CPU time that segmenting takes.

python -m benchmarks.segmentation DATA_DIR
"""

import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from medner.sources.texts import read_texts
from medner.text.segmentation import as_documents, segment
from medner.training.breaks import read_classics


def excerpts(texts: Sequence[str], length: int) -> list[str]:
    draw = random.Random(0)
    chosen = draw.choices([text for text in texts if len(text) > length], k=2000)
    starts = (draw.randrange(len(text) - length) for text in chosen)
    return [text[start : start + length] for text, start in zip(chosen, starts, strict=True)]


def main(data: Path) -> None:
    notes = [*read_texts([str(data / "emr/ccks2019/test.jsonl")])]
    books = [*read_classics(data / "classics", held_out=True)]
    sets = {"notes": notes, "books": books}
    for length in (30, 8):
        sets[f"notes, {length} characters"] = excerpts(notes, length)
        sets[f"books, {length} characters"] = excerpts(books, length)
    for name in ("evahan", "mc_tcmner", "formula_textbook", "tcm_literature"):
        sets[name] = [*read_texts([str(data / "tcm" / name / "dev.jsonl")])]

    print(f"{'set':22}{'texts':>7}{'profile tcm':>13}{'read as tcm':>13}{'µs/character':>14}")
    for name, texts in sets.items():
        documents = as_documents(texts)
        segment(documents)  # loads the dictionaries
        started = time.process_time()
        batch = segment(documents)
        cost = (time.process_time() - started) * 1e6 / sum(map(len, texts))
        share = batch.sentences.length[batch.tcm_sentences].sum() / len(batch.text)
        print(f"{name:22}{len(texts):7}{batch.is_tcm.mean():13.1%}{share:13.1%}{cost:14.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

from medner.training.breaks import break_examples, passages_of

PARAGRAPH = "《经》曰∶“太阳病，发热、汗出（一作恶风。）”者，名中风。 \n"


def test_breaks_follow_the_characters_before_marks():
    text, breaks = next(passages_of(PARAGRAPH * 20))
    assert text.startswith("经曰太阳病发热汗出(一作恶风)者名中风经曰")
    assert breaks[:6] == [1, 4, 6, 14, 15, 18]
    assert breaks[-1] < len(text) - 1


def test_unpunctuated_books_and_lists_give_nothing():
    assert list(passages_of("太阳病发热汗出恶风脉缓者名为中风。\n" * 50)) == []
    assert list(passages_of("人参，白术 茯苓 甘草。\n" * 50)) == []


def test_each_book_is_on_one_side_only(tmp_path):
    for number in range(40):
        book = PARAGRAPH.replace("经", chr(ord("甲") + number)) * 20
        (tmp_path / f"{number}.txt").write_text(book, "utf-8")
    train, held_out = (
        {text for text, _ in break_examples(tmp_path, held_out=side)} for side in (False, True)
    )
    assert len(train) > len(held_out) > 0
    assert not train & held_out

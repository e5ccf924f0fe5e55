"""Books as 中醫笈成 and Wikisource serve them. Like TEI, they are written out as Markdown."""

from medner.sources.markup import Element, shown_text

_BODY = "//*[header[@data-type='book']] | //*[@id='mw-content-text']"
_TITLE = "string(//header[@data-type='book']/h1 | //h1[@id='firstHeading'])"
# The site's own furniture, and the readings of another print.
_UNSHOWN = (
    ".//header[@data-type='book'] | .//nav | .//*[@data-rev='古版'] | .//*[@id='toc']"
    " | .//*[@id='headerContainer' or @class='mw-editsection' or @class='reference']"
    " | .//*[contains(@class, 'noprint') or @class='references' or @class='printfooter']"
)
_SMALL_TYPE = ".//small | .//*[@attr-type='小字' or @class='小字']"
_FACTS = {"作者": "author", "朝代": "dynasty", "年份": "year"}
_DEEPEST_HEADING = 6


def book_in(root: Element) -> tuple[str, dict[str, str]] | None:
    """The text of a book's page, and its title, author and date. None for any other page."""
    if not (bodies := root.xpath(_BODY)):
        return None
    body, facts = bodies[0], {"title": root.xpath(_TITLE).strip()}
    for label in body.xpath("header//dt[following-sibling::dd]"):
        if name := _FACTS.get(shown_text(label)):
            facts[name] = shown_text(label.xpath("following-sibling::dd")[0])
    for element in body.xpath(_UNSHOWN):
        element.clear(keep_tail=True)
    for note in reversed(body.xpath(_SMALL_TYPE)):
        words = shown_text(note, html=True).strip("〈〉（）()")
        _replace(note, f"（{words}）" if words else "")
    for heading in list(body.iter("h1", "h2", "h3", "h4", "h5", "h6")):
        # The first level is the book's title.
        marks = "#" * min(int(heading.tag[1]) + 1, _DEEPEST_HEADING)
        if words := shown_text(heading, html=True):
            _replace(heading, f"{marks} {words}")
    return shown_text(body, html=True), facts


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = text

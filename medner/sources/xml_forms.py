"""The forms in an editor's XML, whose attributes say what is hidden and what is chosen."""

from medner.sources.columns import has_role, heading_of, name_key
from medner.sources.markup import Element, shown_text, tag_of

_LONGEST_OPTION = 30


def fill_in(note: Element) -> None:
    """Empty what is hidden or not chosen, and put the chosen options in place of their list."""
    for element in list(note.iterdescendants()):
        is_hidden = _state(element, "visible") is False or _state(element, "hidden", "deleted")
        if is_hidden or _is_chosen(element) is False:
            element.clear(keep_tail=True)
        elif has_role(tag_of(element), "xml_list") and (chosen := _named_choice(element)):
            element.clear(keep_tail=True)
            element.text = chosen
        elif len({child.tag for child in element}) == 1:
            _keep_chosen(element)


def label_of(element: Element) -> str:
    """An element's name where an attribute gives it, as in <section name="主诉">."""
    return next((value for key, value in element.items() if has_role(key, "label")), "")


def _named_choice(options: Element) -> str | None:
    """The option that a drop-down names by its value or its place."""
    named = {name_key(key): value for key, value in options.items()}
    by_place = {str(place): shown_text(option) for place, option in enumerate(options)}
    by_value = {option.get("value"): shown_text(option) for option in options}
    if value := named.get("value"):
        return by_value.get(value) or value
    return by_place.get(named.get("selectedindex", ""))


def _keep_chosen(options: Element) -> None:
    if any(_is_chosen(option) is not None for option in options):
        words = (shown_text(option) or label_of(option) for option in options if _is_chosen(option))
        options.text = (options.text or "").strip() + "、".join(words)
        del options[:]


def _is_chosen(element: Element) -> bool | None:
    """None if it is no option. A section may be `checked` too, by a senior doctor."""
    state = _state(element, "checked", "selected")
    if state is None or heading_of(label_of(element) or str(element.tag)):
        return None
    return state if len(shown_text(element)) <= _LONGEST_OPTION else None


def _state(element: Element, *names: str) -> bool | None:
    """What an attribute such as checked or IsChecked says, if there is one."""
    values = (value for key, value in element.items() if key.lower().removeprefix("is") in names)
    return next((bool(value) and not has_role(value, "false") for value in values), None)

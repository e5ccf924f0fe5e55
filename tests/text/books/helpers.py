from medner.text.segmentation import as_documents, segment


def book(source):
    return segment(as_documents([source]), profile="tcm")


def view(source):
    return book(source).text.string.strip("\n")


def sections(source):
    found = book(source).sections
    columns = (found.kind, found.heading, found.path)
    return list(zip(*(column.to_pylist() for column in columns), strict=True))

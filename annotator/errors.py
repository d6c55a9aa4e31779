class AnnotatorError(Exception):
    """A fault that the user can mend. Its message is one line that names the file and the cause."""


class ServiceError(AnnotatorError):
    """A remote graph gave no usable answer. The table is not at fault, and a later run may succeed."""


def refuse_newer(location: object, format: int, own: int) -> None:
    if format > own:
        raise AnnotatorError(
            f"{location}: its format {format} is newer than this release's ({own}); upgrade annotator"
        )

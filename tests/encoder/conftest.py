import pytest

from annotator.encoder import DEFAULT_ENCODER, load_encoder
from annotator.errors import AnnotatorError


@pytest.fixture(scope="session")
def encoder():
    try:
        return load_encoder(DEFAULT_ENCODER)
    except AnnotatorError as error:
        pytest.skip(str(error))

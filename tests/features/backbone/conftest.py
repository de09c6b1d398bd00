from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from upkin.features.backbone.shape import REPOSITORY, REVISION
from upkin.features.backbone.weights import FILE


@pytest.fixture(scope="session")
def weights_file():
    return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))

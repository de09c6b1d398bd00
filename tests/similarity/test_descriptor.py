import itertools

import cv2
import numpy as np
import pytest
from skimage import data

from upkin.core.orientation import Orientation
from upkin.features.rihog import grey_patch, rihog
from upkin.similarity.descriptor import are_twins, describe, landmarks_of, unit, unpack
from upkin.similarity.landmarks import find_landmarks

EMBEDDING = np.random.default_rng(0).standard_normal(768, np.float32)


def same_picture(a, b):
    return are_twins(unpack([a]), unpack([b])).item()


def rgb(pixels):
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def recompressed(pixels, quality):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)


@pytest.fixture(scope="module")
def photos():
    sources = (data.chelsea, data.coffee, data.astronaut, data.grass, data.gravel, data.brick)
    return [rgb(source()) for source in sources]


def test_a_descriptor_is_small_and_loses_next_to_nothing(photos):
    stored = describe(photos[0], EMBEDDING)
    assert len(stored) == 1296
    assert landmarks_of(stored) == find_landmarks(photos[0])
    unpacked = unpack([stored])
    assert unit(unpacked.rihog[0]) @ rihog(grey_patch(photos[0])) > 0.9999
    tokens = unit(unpacked.embedding[0].reshape(2, -1))
    assert np.vecdot(tokens, unit(EMBEDDING.reshape(2, -1))).min() > 0.9995


def test_the_scale_of_a_token_does_not_matter(photos):
    louder = EMBEDDING * np.repeat(np.float32([1, 64]), 384)
    assert describe(photos[0], louder) == describe(photos[0], EMBEDDING)


def test_photos_with_and_without_embeddings_unpack_together(photos):
    unpacked = unpack([describe(photos[0], None), describe(photos[1], EMBEDDING)], [7, 7])
    assert unpacked.model.tolist() == [0, 7]
    assert unpacked.embedding.any(axis=1).tolist() == [False, True]
    assert len(unpack([])) == 0


@pytest.mark.parametrize("orientation", Orientation)
def test_a_picture_is_the_same_turned_and_saved_again(photos, orientation):
    for photo in photos:
        again = recompressed(orientation.apply(photo), 40)
        assert same_picture(describe(photo, EMBEDDING), describe(again, None))


def test_other_pictures_are_not_the_same(photos):
    blanks = [np.full((50, 70, 3), level, np.uint8) for level in (0, 255)]
    stored = [describe(photo, EMBEDDING) for photo in photos + blanks]
    assert not any(same_picture(a, b) for a, b in itertools.permutations(stored, 2))


def test_the_layout_tells_apart_textures_that_rihog_cannot():
    noise = np.random.default_rng(0).integers(0, 256, (2, 100, 100), np.uint8)
    a, b = (describe(rgb(texture), None) for texture in noise)
    assert np.vecdot(*unit(unpack([a, b]).rihog)) > 0.99
    assert not same_picture(a, b)

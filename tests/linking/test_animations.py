import pytest
from PIL import Image

from tests.album import picture
from tests.linking.linked import Linked
from upkin.tidying.checks import Check, what_keeper_lacks


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_that_plays_otherwise_is_no_spare(album, suffix):
    linked = Linked(album)

    def save(name, duration=(100, 100, 100), loop=0):
        first, *rest = (Image.fromarray(picture(seed)) for seed in range(3))
        path = linked.path(f"{name}.{suffix}")
        options = {"duration": list(duration), "loop": loop, "lossless": True}
        first.save(path, save_all=True, append_images=rest, **options)
        return str(path)

    first, slow = save("a"), save("slow", (400, 400, 400))
    save("pause", (100, 100, 900))
    if suffix != "avif":  # whose loop count Pillow neither writes nor reads
        save("twice", loop=2)
    assert sorted(set(linked.roles().values())) == ["keep", "version"]
    assert "its own timing" in "".join(linked.reasons().values())
    assert "timing" in what_keeper_lacks((0, Check(slow, b"", first, b"")))
    assert what_keeper_lacks((0, Check(save("same"), b"", first, b""))) is None

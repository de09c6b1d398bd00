from tests.review.visitor import key_of
from upkin import Library


def test_the_pages_runs_are_put_down_to_it_whether_made_at_once_or_as_a_job(album, client):
    photo, _ = album.add("a.jpg", 1, 90), album.add("b.jpg", 2, 90)
    album.scan()
    client.post(f"photos/show?as={key_of(photo)}:6")
    client.finish("turns/all")
    Library().turn("left", photo)
    assert [run.source for run in Library().history()] == ["python", "review", "review"]

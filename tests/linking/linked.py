"""An album, with what the tests of links ask of it."""

import os

from PIL import Image
from PIL.ExifTags import IFD, Base

from upkin.library.storage import open_storage
from upkin.linking.groups import all_groups, get_group


def camera_data(taken="2020:06:01 12:00:00", subsecond="20", shutter=1 / 100):
    exif = Image.Exif()
    fields = {Base.DateTimeOriginal: taken, Base.SubsecTimeOriginal: subsecond}
    exif[IFD.Exif] = fields | ({Base.ExposureTime: shutter} if shutter else {})
    return exif


class Linked:
    def __init__(self, album):
        self.album = album

    def path(self, name):
        return self.album.folder / name

    def name(self, photo):
        return os.path.relpath(photo.path, self.album.folder).replace(os.sep, "/")

    def id(self, name):
        with open_storage() as library:
            return library.index.photos.at(self.path(name)).id

    def save(self, name, pixels, size=None, quality=92, **options):
        image = Image.fromarray(pixels)
        self.path(name).parent.mkdir(exist_ok=True)
        image.resize(size or image.size).save(self.path(name), quality=quality, **options)
        return self.path(name)

    def scan(self, **settings):
        self.album.scan(**settings)
        return self.groups()

    def groups(self, kind="copy"):
        with open_storage() as library:
            return {
                group.id: {self.name(member.photo) for member in group.members}
                for group in all_groups(library.index, kind)
            }

    def described(self, group):
        with open_storage() as library:
            members = get_group(library.index, group).members
        return {self.name(member.photo): member.differences for member in members}

    def members(self):
        with open_storage() as library:
            return [each for group in all_groups(library.index, "copy") for each in group.members]

    def roles(self, **settings):
        """After a scan, by name."""
        self.album.scan(**settings)
        return {self.name(member.photo): member.role for member in self.members()}

    def reasons(self):
        return {self.name(member.photo): member.reason for member in self.members()}

    def keeper(self, **settings):
        return next(iter(self.roles(**settings)))

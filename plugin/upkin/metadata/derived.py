"""Handing a scan's metadata on to a print that was cut from it, and knowing such a print again."""

import contextlib
import re
from pathlib import Path

import exiv2

from upkin.core.errors import PhotoError
from upkin.core.manifest import load_manifest
from upkin.metadata.embedded import LEFT_BEHIND, property_of, read_metadata
from upkin.metadata.sidecar_names import find_sidecar

_SOURCE = "Xmp.xmpMM.DerivedFrom/stRef:filePath"
_MAKER = "Xmp.xmpMM.DerivedFrom/stRef:manager"
_FLAT_KEYWORDS = ("Xmp.dc.subject", "Iptc.Application2.Keywords")
# How the scan's pixels are stored, previews of it, and places on it, such as faces.
_OF_THE_SCAN = re.compile(
    r"Exif\.(Thumbnail|Image\d|Sub\w+\d|MpfInfo|\w*Preview)\.|Exif\.\w+\.Preview|Iptc\.\w+\.Preview"
    r"|(Exif\.\w+|Xmp\.(tiff|exif|exifEX))\.(Image(Width|Length|Height|UniqueID|Resources|SourceData)"
    r"|Pixel[XY]Dimension|Orientation|Subject(Area|Location)|(New)?SubfileType|BitsPerSample"
    r"|Compression|PhotometricInterpretation|Strip\w+|Tile\w+|RowsPerStrip|SamplesPerPixel"
    r"|PlanarConfiguration|Predictor|ColorMap|ExtraSamples|SampleFormat|FillOrder|SubIFDs|JPEG\w+"
    r"|YCbCr(SubSampling|Coefficients)|ReferenceBlackWhite|InterColorProfile|XMLPacket|IPTCNAA)\b"
    r"|Xmp\.(mwg-rs|MP|acdsee-rs|GPano)\.|Xmp\.iptcExt\.ImageRegion|Xmp\.dc\.format"
    r"|Xmp\.digiKam\.Image(UniqueID|History)"
)


class Heritage:
    """A scan's EXIF, IPTC, XMP and comment, with what its sidecar adds, less Upkin's own tags."""

    def __init__(self, scan: Path) -> None:
        self._name = scan.name.encode(errors="replace").decode()
        self._scan = read_metadata(scan)
        sidecar = find_sidecar(scan).read
        self._sidecar = read_metadata(sidecar) if sidecar else None

    def add_to(self, data: bytes, width: int, height: int) -> bytes:
        """The same file, which has that size, with the metadata in it."""
        try:
            image = exiv2.ImageFactory.open(data)
            image.readMetadata()
            leaves = self._add_xmp(image.xmpData())
            if self._scan:
                _add_exif(self._scan.exifData(), image.exifData(), width, height)
                for datum in self._scan.iptcData():
                    ours = datum.key() in _FLAT_KEYWORDS and datum.toString() in leaves
                    if not ours and not _OF_THE_SCAN.match(datum.key()):
                        image.iptcData().add(datum)
                if self._scan.comment() and image.imageType() == exiv2.ImageType.jpeg:
                    image.setComment(self._scan.comment())
            image.writeMetadata()
            return bytes(image.data())
        except exiv2.Exiv2Error as error:
            raise PhotoError(f"its metadata cannot be passed on to the prints: {error}") from error

    def _add_xmp(self, xmp: exiv2.XmpData) -> set[str]:
        """Gives the last parts of our tags, which galleries also keep as flat keywords."""
        ours = re.compile(rf"{re.escape(load_manifest().tags.root)}[|/]")
        for source in filter(None, (self._sidecar, self._scan)):
            taken = {property_of(datum.key()) for datum in xmp}
            for datum in source.xmpData():
                key = datum.key()
                if not (
                    property_of(key) in taken or LEFT_BEHIND.match(key) or _OF_THE_SCAN.match(key)
                ):
                    xmp.add(exiv2.XmpKey(key), datum.value())
        arrays = (exiv2.TypeId.xmpBag, exiv2.TypeId.xmpSeq)
        lists = {d.key(): list(d.value()) for d in xmp if d.typeId() in arrays and d.count()}
        tags = {item for items in lists.values() for item in items if ours.match(item)}
        leaves = {part for tag in tags for part in re.split("[|/]", tag)}
        for key, items in lists.items():
            dropped = tags | leaves if key in _FLAT_KEYWORDS else tags
            if dropped.intersection(items):
                kind = xmp[key].typeId()
                del xmp[key]
                if kept := [item for item in items if item not in dropped]:
                    xmp.add(exiv2.XmpKey(key), exiv2.XmpArrayValue(kept, kind))
        if tags and "Xmp.acdsee.categories" in xmp:  # digiKam's repeat of the tags, as markup
            del xmp["Xmp.acdsee.categories"]
        xmp[_SOURCE], xmp[_MAKER] = self._name, load_manifest().name
        return leaves


def _add_exif(source: exiv2.ExifData, exif: exiv2.ExifData, width: int, height: int) -> None:
    for datum in source:
        if not _OF_THE_SCAN.match(datum.key()) and datum.key() not in exif:
            with contextlib.suppress(exiv2.Exiv2Error):  # a field without a value
                exif.add(exiv2.ExifKey(datum.key()), datum.value())
    if "Exif.Photo.PixelXDimension" in source:
        exif["Exif.Photo.PixelXDimension"], exif["Exif.Photo.PixelYDimension"] = width, height
    if "Exif.Image.Orientation" in source:
        exif["Exif.Image.Orientation"] = 1


def was_cut_out(photo: Path) -> bool:
    """Whether `split` wrote it. With its border kept, it looks like a scan of one print."""
    image = read_metadata(photo)
    xmp = image.xmpData() if image else {}
    return _MAKER in xmp and xmp[_MAKER].toString() == load_manifest().name

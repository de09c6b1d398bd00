"""What files say about a photo. All use of exiv2 is in this package."""

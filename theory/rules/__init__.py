"""Each module here registers rules with `theory.registry`. All are loaded at once, so keep imports light."""

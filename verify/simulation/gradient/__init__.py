"""GDA and OGDA on bilinear and polynomial games: predicted rates beside measured ones."""

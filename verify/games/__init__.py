"""Games with exact payoffs: classes, measures, named and random games, file readers."""

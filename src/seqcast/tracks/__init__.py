"""GPS tracks: reading, features, the classifier and its evaluation."""

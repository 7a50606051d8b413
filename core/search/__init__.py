"""Finding passages in folders by words and by meaning, and answering questions from them."""

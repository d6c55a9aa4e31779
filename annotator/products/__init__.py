"""Match product offers and place them in a class hierarchy. Needs the `products` extra."""

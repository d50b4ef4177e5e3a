"""What makes a head move: bones, mixes of keys, and a lighter mesh."""

"""What a program should achieve, and how its error is measured."""

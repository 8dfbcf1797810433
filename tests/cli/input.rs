//! Ordinary input in its less usual forms.

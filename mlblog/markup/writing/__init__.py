"""From tokens to HTML. `tokens` walks them; each other module writes one kind of thing onto a `Page`."""

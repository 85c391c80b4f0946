figure: Figure

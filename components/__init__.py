"""The pages: Dash layouts, figures, panels and the routes that serve them."""

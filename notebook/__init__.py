"""What Python alone has: results as HTML and as plotly figures, and the workbench beside a notebook."""

"""Figures for print. A figure's plotly dict is restyled for paper, and matplotlib draws that dict."""

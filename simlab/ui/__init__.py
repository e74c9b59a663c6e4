"""The Streamlit app: what its pages are built from."""

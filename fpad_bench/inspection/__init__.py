"""Why a run scores as it does: its errors as tables, and a page that shows each episode."""

"""All that touches Hydra: composing settings, building parts, and launching jobs."""

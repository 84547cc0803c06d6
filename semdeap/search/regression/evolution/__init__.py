"""The evolutionary search: archive, mutations and offspring evaluation."""

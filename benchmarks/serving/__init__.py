"""The service: its cost beside other servers, under the largest requests, and when things go wrong."""

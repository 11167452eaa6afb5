"""Questions about members and data. Each study returns tidy tables: lists of flat dicts."""

"""Mail: single messages, mailboxes, and what each sender wrote."""

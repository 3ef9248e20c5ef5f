"""What the end-to-end tests stand on: real daemons, and clients written from docs/protocol.md."""

"""Makes the protocol's C++, TypeScript, OpenRPC document and reference page from protocol/schema."""

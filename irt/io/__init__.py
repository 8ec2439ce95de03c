"""Files, folders and the network, with no knowledge of what they hold.

- Reading, within the limits on size: `files`, `jsonfiles`, `archives`, `parquet` and `tables`.
- Writing: `outputs` decides what may be replaced, going by `receipts` and `inputs`. `atomic_writes`
  then replaces it so that no failure leaves it half written. `folders` and `layouts` describe the
  folders in which results are saved.
- The network: `http` downloads files, and `hub` and `remote` reach the Hugging Face Hub. They try
  a failed call again through `retrying`.
- `paths` finds the cache and lists a folder's files, and `ids` holds ids as text.
"""

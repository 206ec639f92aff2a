directory: {file: org.yaml}

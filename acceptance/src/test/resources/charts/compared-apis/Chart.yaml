apiVersion: v2
name: compared-apis
version: 1.0.0

"""The notes' facts as FHIR R4 resources, one NDJSON file a type."""

"""The only code that imports `llama_cpp`. It checks first whatever would abort the process."""

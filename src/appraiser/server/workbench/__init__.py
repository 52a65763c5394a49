"""The whole job in a browser: screens and a work folder around `appraiser.jobs`."""

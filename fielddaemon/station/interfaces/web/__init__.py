"""The phone's page.

static       the page itself; page.js says what each script does
server       the HTTP, and its routes
access       who may use it
view         the state that it shows, with the station's notices
sample_view  samples and their spectra
uploads      sample lists and models from the phone
downloads    files for the phone
wording      the station's sentences, without the command line's options
"""
